# Three walls in a zigzag.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 4}
      rotations: [90]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 16, y: 0, z: 10}
      - !Vector3 {x: 24, y: 0, z: 20}
      - !Vector3 {x: 16, y: 0, z: 30}
      rotations: [0, 0, 0]
      sizes:
      - !Vector3 {x: 32, y: 3, z: 0.5}
      - !Vector3 {x: 32, y: 3, z: 0.5}
      - !Vector3 {x: 32, y: 3, z: 0.5}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 6, y: 0, z: 36}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
