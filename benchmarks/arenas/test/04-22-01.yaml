# Food in a ring of bad goals that is open at the back.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: BadGoal
      positions:
      - !Vector3 {x: 25.2, y: 0, z: 27}
      - !Vector3 {x: 25.9, y: 0, z: 23}
      - !Vector3 {x: 23.9, y: 0, z: 19.4}
      - !Vector3 {x: 20, y: 0, z: 18}
      - !Vector3 {x: 16.1, y: 0, z: 19.4}
      - !Vector3 {x: 14.1, y: 0, z: 23}
      - !Vector3 {x: 14.8, y: 0, z: 27}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 24}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
