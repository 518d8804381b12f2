# Food in a cup that opens away from the agent.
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
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 18}
      - !Vector3 {x: 15, y: 0, z: 23}
      - !Vector3 {x: 25, y: 0, z: 23}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 11, y: 3, z: 1}
      - !Vector3 {x: 1, y: 3, z: 9}
      - !Vector3 {x: 1, y: 3, z: 9}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 22}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
