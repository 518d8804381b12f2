# Food behind an arc of bad goals.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 3, y: 0, z: 3}
      rotations: [45]
    - !Item
      name: BadGoal
      positions:
      - !Vector3 {x: 31.5, y: 0, z: 21.9}
      - !Vector3 {x: 27.1, y: 0, z: 21.1}
      - !Vector3 {x: 23.1, y: 0, z: 23.1}
      - !Vector3 {x: 21.1, y: 0, z: 27.1}
      - !Vector3 {x: 21.9, y: 0, z: 31.5}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 28, y: 0, z: 28}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
